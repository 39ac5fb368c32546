"""Controls that several pages draw: the editor, the result grid, diffs, graphs and charts."""
