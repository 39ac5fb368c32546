"""One reader for each shape of dataset, predictions or results. `registry` lists them."""
