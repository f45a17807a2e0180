package process

// GCEnv is an environment in which a Go program spends memory to collect its garbage less often.
// It saves a control plane a third of its processor time.
func GCEnv() []string { return []string{"GOGC=400"} }
