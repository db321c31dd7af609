"""The search engine on a server: Elasticsearch 8 or 9, or OpenSearch."""
