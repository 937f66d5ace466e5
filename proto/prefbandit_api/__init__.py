"""The wire format that the server and its clients share."""
