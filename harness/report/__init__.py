"""Results as pages of blocks, and pages as terminal text, HTML, Markdown and files."""
