"""The relevance SVM, its training and its evaluation."""
