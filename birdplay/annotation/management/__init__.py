"""Tasks whose gold changes the database, and the check queries that judge them."""
