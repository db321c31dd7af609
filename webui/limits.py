"""What one request may ask for. The library has limits of its own on queries, edits and files."""

MAX_PAGE = 200
MAX_TEXT = 4096
MAX_BODY_BYTES = 2**20
MAX_UPLOAD_REQUEST_BYTES = 2**30
MAX_FORM_PARTS = 1000
