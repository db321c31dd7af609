"""Li et al., "Personalizing Automated Image Annotation using Cross-Entropy", 2011."""
