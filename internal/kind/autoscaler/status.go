package autoscaler

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// Status is what the autoscaler says of itself.
type Status struct {
	// Unknown says why there is nothing to go by. The rest is then empty.
	Unknown string
	Time    time.Time
	// Initializing is set until its first loop has ended.
	Initializing bool
	Cluster      GroupStatus
	Groups       []GroupStatus
}

// GroupStatus is a node group's part of a Status, or the whole cluster's.
type GroupStatus struct {
	Name                    string
	Health, ScaleUp         string
	Ready, Min, Target, Max int
	Candidates              int
	// Backoff is the cloud's error, where the format has it.
	Backoff string
}

// AtMaximum reports whether the group cannot grow.
func (g GroupStatus) AtMaximum() bool { return g.Target >= g.Max }

// statusLife is how long a status counts, beyond a few scans: the ConfigMap can outlive the process.
const statusLife = 5 * time.Minute

// Status reads the autoscaler's ConfigMap.
func (t Target) Status(cluster *snapshot.Snapshot, now time.Time) Status {
	configMap := cluster.ConfigMap(t.namespace(), snapshot.StatusConfigMap)
	switch name := t.shownFlag("status-config-map-name", snapshot.StatusConfigMap); {
	case name != snapshot.StatusConfigMap:
		return Status{Unknown: "It writes its status to " + name + ", and Berth reads only " + snapshot.StatusConfigMap + "."}
	case configMap == nil && cluster.Health.File != "":
		return Status{Unknown: "The snapshot has no ConfigMap " + t.namespace() + "/" + name + ", which a running autoscaler writes."}
	case configMap == nil && slices.Contains(cluster.Health.Unread, "configmaps"):
		return Status{Unknown: "Berth may not read its status. Grant it list and watch on the ConfigMap " + name + "."}
	case configMap == nil:
		return Status{Unknown: "There is no ConfigMap " + t.namespace() + "/" + name + ", which a running autoscaler writes."}
	}
	status := ParseStatus(configMap.Data["status"])
	status.Time = cmp.Or(status.Time, parseStatusTime(configMap.Annotations[annotation+"last-updated"]))
	scan, _ := time.ParseDuration(t.effective(scanInterval)) // 0 if it is not known
	switch age := now.Sub(status.Time); {
	case status.Unknown != "":
		return Status{Unknown: status.Unknown}
	case status.Time.IsZero():
		return Status{Unknown: "Its status does not say when it was written."}
	case age > statusLife+3*scan:
		return Status{Unknown: fmt.Sprintf("Its last status is %s old, so it may not be running.", words.Roughly(age))}
	default:
		return status
	}
}

// ParseStatus reads the text that versions up to 1.29 write, and the YAML of later ones.
func ParseStatus(text string) Status {
	var status Status
	if rest, isText := strings.CutPrefix(text, "Cluster-autoscaler status at "); isText {
		status = parseTextStatus(rest)
	} else {
		status = parseYAMLStatus(text)
	}
	if status.Cluster.Health == "" && !status.Initializing {
		return Status{Unknown: "Its status is in a form that Berth cannot read."}
	}
	return status
}

// parseStatusTime reads Go's default format. It gives zero for anything else.
func parseStatusTime(text string) time.Time {
	text, _, _ = strings.Cut(strings.TrimSuffix(strings.TrimSpace(text), ":"), " m=")
	t, _ := time.Parse("2006-01-02 15:04:05.999999999 -0700 MST", text)
	return t
}

type yamlGroup struct {
	Name   string
	Health struct {
		Status                                string
		NodeCounts                            struct{ Registered struct{ Ready int } }
		MinSize, CloudProviderTarget, MaxSize int
	}
	ScaleUp struct {
		Status      string
		BackoffInfo struct{ ErrorCode, ErrorMessage string }
	}
	ScaleDown struct{ Candidates int }
}

func (g yamlGroup) status() GroupStatus {
	backoff := g.ScaleUp.BackoffInfo
	if backoff.ErrorMessage != "" { // A cloud may put the output of a node's start-up script in it.
		backoff.ErrorMessage = visible.Quote(backoff.ErrorMessage)
	}
	return GroupStatus{
		Name: g.Name, Health: g.Health.Status, ScaleUp: g.ScaleUp.Status, Candidates: g.ScaleDown.Candidates,
		Ready: g.Health.NodeCounts.Registered.Ready, Min: g.Health.MinSize, Target: g.Health.CloudProviderTarget, Max: g.Health.MaxSize,
		Backoff: strings.Trim(backoff.ErrorCode+": "+backoff.ErrorMessage, ": "),
	}
}

func parseYAMLStatus(text string) Status {
	var parsed struct {
		Time, AutoscalerStatus string
		ClusterWide            yamlGroup
		NodeGroups             []yamlGroup
	}
	if yaml.Unmarshal([]byte(text), &parsed) != nil {
		return Status{}
	}
	status := Status{Time: parseStatusTime(parsed.Time), Initializing: parsed.AutoscalerStatus == "Initializing", Cluster: parsed.ClusterWide.status()}
	for _, group := range parsed.NodeGroups {
		status.Groups = append(status.Groups, group.status())
	}
	return status
}

var countPattern = regexp.MustCompile(`(\w+)=(\d+)`)

func parseTextStatus(text string) Status {
	heading, body, _ := strings.Cut(text, "\n")
	status := Status{Time: parseStatusTime(heading), Initializing: strings.TrimSpace(body) == "Initializing"}
	group := &status.Cluster
	for line := range strings.Lines(body) {
		label, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
		counts := map[string]int{}
		for _, pair := range countPattern.FindAllStringSubmatch(rest, -1) {
			counts[pair[1]], _ = strconv.Atoi(pair[2]) // The pattern matched digits.
		}
		switch label {
		case "Name":
			status.Groups = append(status.Groups, GroupStatus{Name: word})
			group = &status.Groups[len(status.Groups)-1]
		case "Health":
			group.Health, group.Ready = word, counts["ready"]
			group.Min, group.Target, group.Max = counts["minSize"], counts["cloudProviderTarget"], counts["maxSize"]
		case "ScaleUp":
			group.ScaleUp = word
		case "ScaleDown":
			group.Candidates = counts["candidates"]
		}
	}
	return status
}
