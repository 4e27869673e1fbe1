package kube

import (
	"cmp"
	"maps"
	"math"
	"strconv"
	"strings"
)

const defaultCPULimit = 4

// resources returns the container's requests and limits.
func (j Job) resources() fields {
	limits := map[string]string{"cpu": formatCPUs(cmp.Or(j.CPUs, defaultCPULimit))}
	requests := map[string]string{"cpu": formatCPUs(cmp.Or(j.CPUs, 0.25)), "ephemeral-storage": "2Gi"}
	if j.Memory > 0 {
		limits["memory"] = formatBytes(j.Memory)
		requests["memory"] = formatBytes(j.Memory / 4)
	}
	if j.Disk > 0 {
		limits["ephemeral-storage"] = formatBytes(j.Disk)
	}
	maps.Copy(requests, j.Requests)
	for name, limit := range limits {
		if amountOf(requests[name]) > amountOf(limit) { // the API server would refuse the Job
			requests[name] = limit
		}
	}
	return fields{"requests": requests, "limits": limits}
}

func formatCPUs(cpus float64) string {
	milli := int64(math.Round(cpus * 1000))
	if milli%1000 == 0 {
		return strconv.FormatInt(milli/1000, 10)
	}
	return strconv.FormatInt(milli, 10) + "m"
}

// formatBytes writes a size in the largest unit that divides it.
func formatBytes(size int64) string {
	unit := ""
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti"} {
		if size%1024 != 0 {
			break
		}
		size /= 1024
		unit = larger
	}
	return strconv.FormatInt(size, 10) + unit
}

// amountOf reads a quantity such as 250m or 2Gi. It returns 0 for anything else, which the API server then judges.
func amountOf(quantity string) float64 {
	factors := map[string]float64{
		"": 1, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12,
		"Ki": 1 << 10, "Mi": 1 << 20, "Gi": 1 << 30, "Ti": 1 << 40,
	}
	unit := strings.TrimLeft(quantity, "0123456789.")
	number, _ := strconv.ParseFloat(strings.TrimSuffix(quantity, unit), 64)
	return number * factors[unit]
}
