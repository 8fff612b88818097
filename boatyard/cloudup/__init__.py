"""The engine: compile, discover, plan, apply and render. It knows no kind by name."""
