"""SQLMorph's experiments, each as a section of tables and charts."""
