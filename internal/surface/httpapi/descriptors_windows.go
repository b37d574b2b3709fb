package httpapi

// descriptorLimit is nominal, since Windows sets none that a server would reach.
func descriptorLimit() int { return mostDescriptors }
