"""What one viewer may see and do. The viewer None is the operator, who owns everything."""
