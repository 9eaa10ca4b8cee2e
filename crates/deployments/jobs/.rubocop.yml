AllCops:
  TargetRubyVersion: 3.0
  NewCops: disable
  SuggestExtensions: false

# Templates of BOSH releases call the methods of OpenStruct, and are Ruby that must be evaluated.
Style/OpenStructUse:
  Enabled: false
