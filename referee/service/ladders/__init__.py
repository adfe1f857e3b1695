"""Practice ladders, which place each new version among the others as soon as it is ready."""
