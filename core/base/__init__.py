"""What every stage shares: array types, runs, chains, options, results and progress."""
