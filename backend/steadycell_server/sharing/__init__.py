"""Who may read a data set or a job."""
