"""The Kafka log."""
