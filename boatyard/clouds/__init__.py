"""SDK clients: endpoints, paging, retries, error classes and buckets."""
