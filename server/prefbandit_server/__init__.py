"""The service: storage, access, and its gRPC and HTTP fronts."""
