// Package table has the instance types of EC2 and Azure, by region, as they were on a day. `make catalogue` writes its data.
//
// What it returns is shared, and must not be changed.
package table

import (
	"archive/zip"
	_ "embed"
	"encoding/json"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"
)

// About says where the table comes from.
type About struct {
	// Date is that of its oldest part.
	Date   time.Time
	Credit string
}

// Notice has the licences of the table's sources.
//
//go:embed NOTICE
var Notice string

// data has a file for each region, so that only those asked for are unpacked.
//
//go:embed table.zip
var data string

var archive = sync.OnceValue(func() *zip.Reader {
	reader, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	if err != nil {
		panic("the built-in table is damaged; run make catalogue: " + err.Error())
	}
	return reader
})

// Source says where the table comes from.
var Source = sync.OnceValue(func() About { return read[About]("about") })

// Offer is what a region asks for a type, in US dollars an hour.
type Offer struct {
	OnDemand float64
	// Spot is the mean over the region's zones, or zero if the table has none.
	Spot float64 `json:",omitempty"`
	// ZoneIDs are such as "euw1-az1". The table has none for Azure, nor for some of EC2's regions.
	ZoneIDs []string `json:",omitempty"`
}

// read decodes one of the archive's files.
func read[T any](name string) (value T) {
	text, err := fs.ReadFile(archive(), name+".json")
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		panic("the built-in table is damaged; run make catalogue: " + err.Error())
	}
	return value
}

// Regions lists those that the table has of "ec2" or "azure".
func Regions(cloud string) (regions []string) {
	for _, file := range archive().File {
		if path.Dir(file.Name) == cloud {
			regions = append(regions, strings.TrimSuffix(path.Base(file.Name), ".json"))
		}
	}
	return regions
}

// offerFiles has a function for each file, which unpacks it when it is first called.
var offerFiles = sync.OnceValue(func() map[string]func() map[string]*Offer {
	loaders := map[string]func() map[string]*Offer{}
	for _, file := range archive().File {
		name := strings.TrimSuffix(file.Name, ".json")
		loaders[name] = sync.OnceValue(func() map[string]*Offer { return read[map[string]*Offer](name) })
	}
	return loaders
})

// Offers has those of a region of "ec2" or "azure" by instance type, or is nil if the table lacks the region.
func Offers(cloud, region string) map[string]*Offer {
	if load := offerFiles()[cloud+"/"+region]; load != nil {
		return load()
	}
	return nil
}
