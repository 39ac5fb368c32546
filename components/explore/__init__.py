"""The Explore page: a database’s tables and its knowledge base."""
