"""The bridged CLIs, each as a description."""
