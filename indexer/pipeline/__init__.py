"""The stages from a new photo to a searchable one. Each can run twice without harm."""
