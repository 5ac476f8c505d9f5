"""Each season's domains: found or given, described, compared and tested."""
