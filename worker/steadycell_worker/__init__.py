"""The Celery worker. It claims rows of work from the database and runs them."""
