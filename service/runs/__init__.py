"""Starting runs, looking at them and controlling them."""
