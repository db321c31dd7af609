"""SigLIP and SigLIP 2 (Zhai et al. 2023, Tschannen et al. 2025), run by ONNX Runtime."""
