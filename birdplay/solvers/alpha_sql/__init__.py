"""Alpha-SQL: a Monte Carlo tree search over the steps of writing a query."""
