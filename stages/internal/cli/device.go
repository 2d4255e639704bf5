package cli

// Device declares the flag that says where a network runs.
func (s *Stage) Device() *string {
	defer s.Unrecorded("device")
	return s.Flags.String("device", "auto", "`name` of what runs a network: cpu, cuda or opencl; auto is cpu")
}
