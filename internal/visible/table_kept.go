package visible

import (
	"regexp"
	"slices"
)

// What a digested object keeps beyond table.go: the state that Berth reads, and shows in its own words.
// A field that Berth starts to read belongs here, or a snapshot file gives other answers than its cluster.

var (
	system = under("metadata",
		"annotations"+harmless, "creationTimestamp", "deletionTimestamp", "generation", "ownerReferences", "resourceVersion", "uid",
		"managedFields[].manager", "managedFields[].subresource")

	conditions = under("status.conditions[]", "lastTransitionTime", "message", "observedGeneration", "reason", "status", "type")

	// shownMessages has the type of the one condition whose message is shown as written.
	shownMessages = map[string]string{"NodePool": "Ready", "Pod": "PodScheduled"}

	harmlessAnnotation = whole(`karpenter\.sh/(do-not-disrupt|nodepool-hash(-version)?)|` +
		`cluster-autoscaler\.kubernetes\.io/(daemonset-pod|last-updated|safe-to-evict(-local-volumes)?|scale-down-disabled)|` +
		`cluster-autoscaler\.kwok\.nodegroup/name|cluster\.x-k8s\.io/owner-name|kubernetes\.io/config\.mirror|` +
		`argocd\.argoproj\.io/tracking-id|meta\.helm\.sh/release-name(space)?|` +
		`storageclass\.kubernetes\.io/is-default-class|apps\.kubeblocks\.io/shard-pod-anti-affinity`)
	// switches are those of them that mean nothing with other values than these.
	switches    = whole(`.*/(do-not-disrupt|daemonset-pod|safe-to-evict|scale-down-disabled)`)
	switchValue = whole(`(?i)true|false|on-completion|([\d.]+(ns|us|µs|ms|s|m|h))+`)
)

// Annotation reports whether an annotation is one that Berth reads, with a value that holds no secret.
func Annotation(name, value string) bool {
	return harmlessAnnotation.MatchString(name) && (!switches.MatchString(name) || switchValue.MatchString(value))
}

// state adds to objects, and has the kinds that Berth only reads.
var state = map[string][]string{
	"NodePool":      slices.Concat(conditions, under("status", "nodeClassObservedGeneration", "nodes", "resources")),
	"EC2NodeClass":  ec2Status,
	"NodeClass":     ec2Status,
	"AKSNodeClass":  append([]string{"status.localDNSState"}, conditions...),
	"KWOKNodeClass": conditions,
	"Cluster":       {"status.observedGeneration"},
	"Deployment":    slices.Concat(replicaCounts, []string{"spec.template.metadata.annotations" + harmless}),
	"StatefulSet":   slices.Concat(replicaCounts, []string{"spec.template.metadata.annotations" + harmless}),
	"ManagedCluster": slices.Concat(
		under("status", "autoscaled", "operation", "powerState", "provisioningState", "version"),
		under("status.pools[]", "count", "enableAutoScaling", "maxCount", "minCount", "name")),

	"Node": slices.Concat(
		[]string{"spec.taints", "spec.unschedulable", "status.allocatable", "status.capacity"},
		under("status.nodeInfo", "kubeletVersion", "osImage"),
		under("status.conditions[]", "status", "type")),
	"NodeClaim": slices.Concat(conditions,
		under("spec", "expireAfter", "nodeClassRef", "requirements", "terminationGracePeriod"),
		under("status", "capacity", "imageID", "lastPodEventTime", "nodeName")),
	"NodeOverlay": slices.Concat(conditions, under("spec", "capacity", "price", "priceAdjustment", "requirements", "weight")),
	"CSINode":     under("spec.drivers[]", "allocatable.count", "name"),
	"Pod": slices.Concat(conditions, under("spec", placement...),
		under("status", "allocatedResources", "phase", "resources", "startTime"),
		under("status.containerStatuses[]", containerStatus...),
		under("status.initContainerStatuses[]", containerStatus...)),

	"CronJob":               under("spec.jobTemplate.spec.template", template...),
	"DaemonSet":             append(under("spec.template", template...), "spec.updateStrategy"),
	"Job":                   append(under("spec.template", template...), "status.conditions[].status", "status.conditions[].type"),
	"ReplicaSet":            append(under("spec.template", template...), "spec.replicas"),
	"ReplicationController": append(under("spec.template", template...), "spec.replicas"),

	"ComponentDefinition": under("spec", "podManagementPolicy", "podUpdatePolicy", "replicasLimit", "roles[].name", "roles[].updatePriority", "updateStrategy"),
	"InstanceSet": slices.Concat(
		under("spec.template", "metadata.labels", "spec.affinity.nodeAffinity"),
		under("status", "assignedOrdinals", "deferredUpdatedRevisions", "updateRevisions")),

	"ConfigMap": {"data.priorities", "data.status"},
	"Event": append(under("involvedObject", "kind", "name", "namespace"),
		"lastTimestamp", "message", "reason", "reportingComponent", "source.component"),
	"HorizontalPodAutoscaler": under("spec", "maxReplicas", "minReplicas", "scaleTargetRef"),
	"PersistentVolume":        under("spec", "csi.driver", "hostPath.path", "local.path", "nodeAffinity"),
	"PersistentVolumeClaim":   {"spec.storageClassName", "spec.volumeName"},
	"PodDisruptionBudget":     under("status", "currentHealthy", "desiredHealthy", "disruptionsAllowed", "expectedPods"),
	"StorageClass":            {"allowedTopologies", "provisioner", "volumeBindingMode"},
}

var (
	ec2Status = slices.Concat(conditions,
		under("status.subnets[]", "id", "zone", "zoneID"),
		under("status.amis[]", "id", "requirements"),
		under("status.capacityReservations[]", "availabilityZone", "id", "instanceType", "interruptible", "reservationType", "state"))

	replicaCounts   = under("status", "availableReplicas", "observedGeneration", "readyReplicas", "replicas", "updatedReplicas")
	containerStatus = slices.Concat(
		[]string{"allocatedResources", "name", "resources", "restartCount", "started", "state.waiting.reason"},
		under("state.terminated", "exitCode", "reason"), under("lastState.terminated", "exitCode", "finishedAt", "reason"))
	template = append(under("spec", placement...), "metadata.labels", "metadata.annotations"+harmless)

	placement = slices.Concat(
		[]string{
			"affinity", "hostNetwork", "nodeName", "nodeSelector", "overhead", "preemptionPolicy", "priority", "resourceClaims[].name", "resources",
			"runtimeClassName", "schedulerName", "terminationGracePeriodSeconds", "tolerations", "topologySpreadConstraints",
		},
		under("containers[]", "name", "ports", "resources"),
		under("initContainers[]", "name", "ports", "resources", "restartPolicy"),
		under("volumes[]", "emptyDir", "ephemeral.volumeClaimTemplate.spec", "hostPath", "name", "persistentVolumeClaim"))
)

// The autoscaler's status is a text with a format of its own: YAML, or up to version 1.29, labelled lines.
var (
	autoscalerStatus = slices.Concat([]string{"autoscalerStatus", "time"}, under("clusterWide", groupStatus...), under("nodeGroups[]", groupStatus...))
	groupStatus      = slices.Concat(
		[]string{"name", "scaleDown.candidates", "scaleUp.backoffInfo.errorCode", "scaleUp.status"},
		under("health", "cloudProviderTarget", "maxSize", "minSize", "nodeCounts", "status"))
	statusLine = regexp.MustCompile(`(?m)^\s*(Cluster-autoscaler status at |(Name|Health|ScaleUp|ScaleDown):|Initializing$).*\n?`)
)
