package web

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fleet"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/views"
)

func (s *server) settings(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	var (
		id = &views.Control{
			Name: "aksResourceId", Label: "AKS resource id", Value: cluster.Managed.ID,
			Help: "As “az aks show --query id” prints it. With it, Berth edits the autoscaler's profile through Azure.",
		}
		labels = &views.Control{
			Name: "nodeGroupLabels", Label: "Node group labels", Unit: "keys, with commas", Value: strings.Join(cluster.GroupLabels, ", "),
			Help: "Nodes with one of these count as autoscaled, beside those that EKS, eksctl, AKS, GKE, kops and Cluster API mark.",
		}
	)
	form := views.SimpleForm{
		Title:    "Settings of " + cluster.Cluster,
		Intro:    "What Berth cannot read from the cluster itself. Only an admin can apply a change here.",
		Submit:   "Review the settings",
		Controls: []*views.Control{id, labels},
	}
	if c.Request().Method == http.MethodPost {
		id.Value, labels.Value = posted(c, id.Name), posted(c, labels.Name)
	}
	if !reviewing(posted(c, "do")) {
		return s.render(c, http.StatusOK, views.Form(form))
	}
	spec := fleet.Spec{AKSResourceID: id.Value, NodeGroupLabels: strings.Fields(strings.ReplaceAll(labels.Value, ",", " "))}
	ref := document.Ref{Kind: fleet.KindName, Name: cluster.Cluster}
	return s.reviewForm(c, "Review the settings", form, change.Proposal{Put: []document.Document{document.New(ref, tree.Of(spec))}})
}
