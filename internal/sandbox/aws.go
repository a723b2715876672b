package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth-dev/berth/internal/catalogue/table"
)

const (
	// Region is the account's only one.
	Region     = "eu-west-1"
	eksVersion = "1.34"
)

// Resource is a subnet, a security group or a placement group of the sandbox's AWS account.
type Resource struct {
	ID, Name, Zone string
	Tags           map[string]string
}

// Image is a machine image of the account.
type Image struct {
	ID, Name string
	// Alias is such as "al2023@v20260915", and Variant is "standard" or "nvidia".
	Alias, Variant string
	Architecture   string // as EC2 spells it
	Created        time.Time
	// Parameters are the names in SSM that have its id.
	Parameters []string
}

// What the account has. The demo's classes select the subnets and the group that have the discovery tag.
var (
	discovery = map[string]string{"karpenter.sh/discovery": Context}
	spareTier = map[string]string{"tier": "spare"}

	Subnets = []Resource{
		{ID: "subnet-0a1", Zone: Zones[0], Tags: discovery}, {ID: "subnet-0a2", Zone: Zones[0], Tags: spareTier},
		{ID: "subnet-0b1", Zone: Zones[1], Tags: discovery}, {ID: "subnet-0b2", Zone: Zones[1], Tags: spareTier},
		{ID: "subnet-0c1", Zone: Zones[2], Tags: discovery}, {ID: "subnet-0c2", Zone: Zones[2], Tags: spareTier},
	}
	SecurityGroups = []Resource{{ID: "sg-01", Name: "nodes", Tags: discovery}, {ID: "sg-02", Name: "monitoring"}, {ID: "sg-03", Name: "databases"}}
	// Images are made-up releases, oldest first.
	Images = append(releases("al2023", "v20260915", "v20261020", "v20261124"), releases("bottlerocket", "v1.61.0", "v1.62.0")...)

	placementGroups = []Resource{{ID: "pg-01", Name: "apart"}}
)

func releases(family string, versions ...string) (images []Image) {
	for i, version := range versions {
		for _, arch := range []string{"x86_64", "arm64"} {
			for _, variant := range []string{"standard", "nvidia"} {
				image := Image{Alias: family + "@" + version, Variant: variant, Architecture: arch, Created: time.Date(2026, time.Month(9+i), 1, 0, 0, 0, 0, time.UTC)}
				var own, latest string
				if family == "al2023" {
					image.Name = fmt.Sprintf("amazon-eks-node-al2023-%s-%s-%s-%s", arch, variant, eksVersion, version)
					folder := fmt.Sprintf("/aws/service/eks/optimized-ami/%s/amazon-linux-2023/%s/%s/", eksVersion, arch, variant)
					own, latest = folder+image.Name, folder+"recommended"
				} else {
					flavour := "aws-k8s-" + eksVersion + map[string]string{"nvidia": "-nvidia"}[variant]
					image.Name = fmt.Sprintf("bottlerocket-%s-%s-%s", flavour, arch, version)
					folder := fmt.Sprintf("/aws/service/bottlerocket/%s/%s/", flavour, arch)
					own, latest = folder+version[1:], folder+"latest"
				}
				image.ID, image.Parameters = fmt.Sprintf("ami-0%.8x", sha256.Sum256([]byte(image.Name))), []string{own + "/image_id"}
				if i == len(versions)-1 {
					image.Parameters = append(image.Parameters, latest+"/image_id")
				}
				images = append(images, image)
			}
		}
	}
	return images
}

// StartAWS is StartScheduling, with Karpenter on the real AWS provider, and their CRDs.
// AWS itself is a fake inside Karpenter's process, with the built-in table's types and prices.
func (s *Sandbox) StartAWS(ctx context.Context) error {
	if err := errors.Join(s.InstallAWSCRDs(ctx), s.StartScheduling(), s.writeAccount()); err != nil {
		return err
	}
	return s.startKarpenter(karpenterAWS, "--cluster-name", Context, "--eks-control-plane")
}

// InstallAWSCRDs installs those of Karpenter and of its AWS provider.
func (s *Sandbox) InstallAWSCRDs(ctx context.Context) error {
	var manifest string
	for _, name := range []string{"karpenter.k8s.aws_ec2nodeclasses", "karpenter.sh_nodepools", "karpenter.sh_nodeclaims", "karpenter.sh_nodeoverlays"} {
		crd, err := os.ReadFile(filepath.Join(s.programs.awsCRDs, name+".yaml"))
		if err != nil {
			return err
		}
		manifest += "\n---\n" + string(crd)
	}
	return s.Apply(ctx, manifest)
}

// writeAccount writes what tools/aws reads.
func (s *Sandbox) writeAccount() error {
	zoneIDs := map[string]string{}
	for i, zone := range Zones {
		zoneIDs[zone] = fmt.Sprint("euw1-az", i+1)
	}
	content, err := json.Marshal(struct {
		Region, KubernetesVersion                string
		ZoneIDs                                  map[string]string
		Types                                    []table.EC2Listing
		Subnets, SecurityGroups, PlacementGroups []Resource
		Images                                   []Image
	}{Region, eksVersion, zoneIDs, table.EC2(Region), Subnets, SecurityGroups, placementGroups, Images})
	if err != nil {
		return err
	}
	return s.write("account.json", content)
}
