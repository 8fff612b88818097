"""What the kinds of an HTTP load balancer share. Nothing in here is registered as a kind."""
