package gravitino

// RouteTable returns each route's method, pattern and operation.
func RouteTable() [][3]string {
	return each(routes, func(r route) [3]string { return [3]string{r.method, "/" + r.pattern, r.name} })
}

// Unserved returns the patterns of what is not served.
func Unserved() (patterns []string) {
	for _, part := range unserved {
		patterns = append(patterns, "/"+part.pattern)
	}
	return patterns
}
