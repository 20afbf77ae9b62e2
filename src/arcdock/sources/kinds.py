"""The kinds of source, each with its module in protocols/, whose `pages` lists the records."""

KINDS = {
    "web": "web",
}
