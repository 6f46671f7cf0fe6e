"""How real the synthetic samples are: the measures of scStable's Figures 2 and 3."""
