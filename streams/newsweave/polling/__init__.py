"""Live input: polls feeds politely, and hands their new entries to the pipeline."""
