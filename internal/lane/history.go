package lane

// Attempt is one run of a lane's agent, as the store keeps it after the lane has moved on.
type Attempt struct {
	// Number counts from 1.
	Number int         `json:"number"`
	Result AgentResult `json:"result"`
	// Verdicts are oldest first. Each `check` adds one, and an attempt that was cut short has none.
	Verdicts []Verdict `json:"verdicts"`
}

// NewVerdict is a verdict that the store has yet to add to the lane's history.
type NewVerdict struct {
	// Attempt is the number of the attempt that was judged, or 0 if no agent has run.
	Attempt int
	Verdict Verdict
}

func (l *Lane) keepVerdict(v *Verdict) {
	if v.Tree != "" && !has(v.Reasons, KindConflict) {
		l.Conflict = nil
	}
	l.newVerdicts = append(l.newVerdicts, NewVerdict{Attempt: l.Begun, Verdict: *v})
}

// NewVerdicts returns the verdicts that were reached since the last call of VerdictsStored.
func (l *Lane) NewVerdicts() []NewVerdict { return l.newVerdicts }

// VerdictsStored records that the store has all of NewVerdicts.
func (l *Lane) VerdictsStored() { l.newVerdicts = nil }
