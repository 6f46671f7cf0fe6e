"""Files in, AnnData and tables out. Import the module you need: this one stays light."""
