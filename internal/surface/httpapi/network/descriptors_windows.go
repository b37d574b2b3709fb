package network

// descriptorLimit returns a large number, since Windows sets no limit that a server would reach.
func descriptorLimit() int { return maxDescriptors }
