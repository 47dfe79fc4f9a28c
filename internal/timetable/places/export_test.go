package places

// Describe is how errors name a place.
func (p *Place) Describe() string { return p.describe() }
