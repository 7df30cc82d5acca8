"""Where events are stored: SQLite or Kafka."""
