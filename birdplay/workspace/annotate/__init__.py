"""A team’s annotations of a dataset: edit, review and exchange them."""
