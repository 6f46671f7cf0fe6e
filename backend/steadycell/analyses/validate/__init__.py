"""Does the model fit these data, and does its variation match that of real donors?"""
