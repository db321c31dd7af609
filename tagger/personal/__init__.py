"""What an owner's own tags add: personalization (Li et al.), and teaching by example."""
