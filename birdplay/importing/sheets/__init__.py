"""Turn CSV files, workbooks and Parquet files into a PostgreSQL dump."""
