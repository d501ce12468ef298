"""Files, folders and columns in; batches of texts and labels out; and tables written back."""
