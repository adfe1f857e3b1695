"""Plays batches on other machines, through Celery and Redis. Only the extra `cluster` can import this."""
