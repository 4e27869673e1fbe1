package wording

import "github.com/laneward/laneward/internal/report"

// JobState says in a word or two what is amiss with a remote lane's Job. It returns "" if nothing is, or if job is nil.
func JobState(job *report.Job) string {
	switch {
	case job == nil:
		return ""
	case !job.Followed: // whatever else is known of it may be out of date
		return "not followed"
	case job.Stopping:
		return "stopping"
	case job.HeldBy != "":
		return "held up"
	}
	return ""
}

// jobRows say why a remote lane that is running does not get on, or does not seem to.
func jobRows(r *report.Lane) (rows []Row) {
	job := r.Job
	if job == nil {
		return nil
	}
	if !job.Followed {
		rows = append(rows, row(Caution, "no news", "its Job goes on, but nothing follows it: %s", report.WaysToFollow(r.ID)))
	}
	if job.HeldBy != "" && job.Followed {
		rows = append(rows, row(Caution, "held up", "%s", job.HeldBy))
	} else if job.HeldBy != "" {
		rows = append(rows, row(Caution, "held up", "when it was last followed: %s", job.HeldBy))
	}
	if job.Stopping {
		rows = append(rows, stopping(r))
	}
	for i := range rows {
		rows[i].Urgent = true
	}
	return rows
}

// stopping offers --force only once the pod is known to be out of reach, since that loses work.
func stopping(r *report.Lane) Row {
	if r.Job.HeldBy == "" {
		return row(Note, "stopping", "you have stopped it, and its pod has yet to hand over its work")
	}
	return row(Caution, "stopping", "it stops once its pod is reached; to give up the pod, and the edits that have not come home").
		withCommand("", "laneward stop --force "+r.ID)
}
