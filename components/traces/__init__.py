"""A pipeline's trace on the Search tree page: its flow, its stages, and editing one."""
