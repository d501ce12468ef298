"""Count tables, naive Bayes, the linear solver and the scorer."""
